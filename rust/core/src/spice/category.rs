//! The kinds of tuple that SPICE scores apart.

use super::Tuple;

pub const CATEGORIES: [&str; 7] = [
    "All",
    "Object",
    "Attribute",
    "Relation",
    "Cardinality",
    "Color",
    "Size",
];

// The three lists are the Java tool's. Each is sorted.
#[rustfmt::skip]
const COUNTS: &[&str] = &[
    "eight", "five", "four", "nine", "one", "seven", "six", "ten", "three", "two",
];
#[rustfmt::skip]
const COLORS: &[&str] = &[
    "beige", "black", "blue", "brown", "cream", "dark", "gray", "green", "grey", "light", "maroon",
    "orange", "pink", "purple", "red", "violet", "white", "yellow",
];
#[rustfmt::skip]
const SIZES: &[&str] = &[
    "baby", "beefy", "big", "bony", "boundless", "brawny", "broad", "bulky", "chunky", "colossal",
    "compact", "corpulent", "cosmic", "cubby", "curvy", "elfin", "emaciated", "endless", "enormous",
    "epic", "expansive", "extensive", "fat", "fleshy", "full-size", "gargantuan", "gaunt", "giant",
    "gigantic", "grand", "great", "heavy", "hefty", "huge", "hulking", "illimitable",
    "immeasurable", "immense", "infinitesimal", "lanky", "large", "lean", "life-size", "limitless",
    "little", "mammoth", "massive", "meager", "measly", "microscopic", "mini", "miniature",
    "minuscule", "minute", "narrow", "obese", "outsized", "oversize", "overweight", "paltry",
    "petite", "pint-size", "plump", "pocket-size", "portly", "pudgy", "puny", "rotund", "scanty",
    "scraggy", "scrawny", "short", "sizable", "skeletal", "skimpy", "skinny", "slender", "slim",
    "small", "squat", "stocky", "stout", "strapping", "sturdy", "tall", "teensy", "teeny",
    "teeny-tiny", "teeny-weeny", "thick", "thickset", "thin", "tiny", "titanic", "towering",
    "trifling", "trim", "tubby", "undersized", "underweight", "unlimited", "vast", "wee",
    "whopping", "wide",
];

/// The places in [`CATEGORIES`] of those that `tuple` belongs to.
///
/// A merged attribute such as gray/grey is in none of the three lists, as in the Java tool.
pub fn categories(tuple: &Tuple) -> impl Iterator<Item = usize> {
    let length = tuple.concepts().count();
    let attribute = tuple
        .property
        .filter(|_| length == 2)
        .and_then(|concept| concept.only());
    let list = attribute.and_then(|word| {
        [COUNTS, COLORS, SIZES]
            .iter()
            .position(|list| list.binary_search(&word).is_ok())
    });
    [0, length].into_iter().chain(list.map(|list| 4 + list))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_sorted_and_disjoint() {
        let lists = [COUNTS, COLORS, SIZES];
        assert!(lists.iter().all(|list| list.is_sorted()));
        let mut words = lists.concat();
        words.sort_unstable();
        assert!(words.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

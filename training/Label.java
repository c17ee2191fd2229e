// Parses texts as the Java SPICE does: CoreNLP 3.6.0, its English PCFG and basic dependencies.
// Reads "source<TAB>text" lines, and writes for each a JSON line in the form that data.py reads.

import edu.stanford.nlp.ling.CoreAnnotations.SentencesAnnotation;
import edu.stanford.nlp.ling.IndexedWord;
import edu.stanford.nlp.pipeline.StanfordCoreNLP;
import edu.stanford.nlp.semgraph.SemanticGraph;
import edu.stanford.nlp.semgraph.SemanticGraphFactory;
import edu.stanford.nlp.trees.TreeCoreAnnotations.TreeAnnotation;
import edu.stanford.nlp.util.CoreMap;
import edu.stanford.nlp.util.StringUtils;
import java.io.PrintStream;
import java.util.List;
import java.util.Scanner;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.json.simple.JSONObject;

public final class Label {
    public static void main(String[] arguments) throws Exception {
        // Left to itself, the pipeline spends time on graphs other than the basic one.
        StanfordCoreNLP pipeline = new StanfordCoreNLP(StringUtils.argsToProperties(
                "-annotators", "tokenize,ssplit,parse,lemma", "-parse.buildgraphs", "false"));
        PrintStream output = new PrintStream(System.out, true, "UTF-8");
        for (Scanner input = new Scanner(System.in, "UTF-8"); input.hasNextLine(); ) {
            String[] line = input.nextLine().split("\t", 2);
            for (CoreMap sentence : pipeline.process(line[1]).get(SentencesAnnotation.class)) {
                SemanticGraph tree = SemanticGraphFactory.generateUncollapsedDependencies(
                        sentence.get(TreeAnnotation.class));
                output.println(row(line[0], tree));
            }
        }
    }

    @SuppressWarnings("unchecked")
    private static JSONObject row(String source, SemanticGraph tree) {
        List<IndexedWord> words = tree.vertexListSorted();
        Function<Function<IndexedWord, Object>, List<Object>> each =
                field -> words.stream().map(field).collect(Collectors.toList());
        JSONObject row = new JSONObject();
        row.put("source", source);
        row.put("words", each.apply(IndexedWord::word));
        row.put("tags", each.apply(IndexedWord::tag));
        row.put("lemmas", each.apply(IndexedWord::lemma));
        row.put("heads", each.apply(word -> words.indexOf(tree.getParent(word)) + 1));
        row.put("labels", each.apply(word -> tree.getParent(word) == null
                ? "root" : tree.reln(tree.getParent(word), word).toString()));
        return row;
    }
}

// Reads a word a line, and writes its lemmas as a plural noun and as a verb, separated by a tab.

import edu.stanford.nlp.process.Morphology;
import java.io.PrintStream;
import java.util.Scanner;

public final class Lemmas {
    public static void main(String[] arguments) throws Exception {
        Morphology morphology = new Morphology();
        PrintStream output = new PrintStream(System.out, false, "UTF-8");
        for (Scanner input = new Scanner(System.in, "UTF-8"); input.hasNextLine(); ) {
            String word = input.nextLine();
            output.println(morphology.lemma(word, "NNS") + "\t" + morphology.lemma(word, "VBG"));
        }
        output.flush();
    }
}

import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bytedeco.javacpp.Pointer;
import org.deeplearning4j.models.embeddings.learning.impl.elements.CBOW;
import org.deeplearning4j.models.embeddings.learning.impl.elements.SkipGram;
import org.deeplearning4j.models.sequencevectors.SequenceVectors;
import org.deeplearning4j.models.sequencevectors.enums.ListenerEvent;
import org.deeplearning4j.models.sequencevectors.interfaces.VectorsListener;
import org.deeplearning4j.models.word2vec.VocabWord;
import org.deeplearning4j.models.word2vec.Word2Vec;
import org.deeplearning4j.text.sentenceiterator.BasicLineIterator;
import org.deeplearning4j.text.tokenization.tokenizerfactory.DefaultTokenizerFactory;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Trains with Deeplearning4j. Without arguments it only unpacks and loads the native libraries. */
public final class Train {
    private static final double FINAL_ALPHA_SHARE = 1e-4;
    // The builder's batch size also counts the lines whose pairs are all held at once, so the two are set apart.
    private static final int LINES_AT_ONCE = 64;

    private final Map<String, String> job = new HashMap<>();

    private Train(String[] arguments) {
        for (int i = 0; i < arguments.length; i += 2) {
            job.put(arguments[i].substring("--".length()), arguments[i + 1]);
        }
    }

    public static void main(String[] arguments) throws IOException {
        // DL4J's threads would otherwise die alone, and leave half-trained vectors or a hang.
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            try {
                error.printStackTrace();
                System.err.println(error);
            } finally {
                Runtime.getRuntime().halt(1);
            }
        });
        Nd4j.zeros(1);
        if (arguments.length > 0) {
            new Train(arguments).run();
        }
        System.exit(0);
    }

    private void run() throws IOException {
        // DL4J 1.0.0-M2.1 refuses a CBOW batch without Huffman paths. Empty ones get it through, and train nothing.
        boolean needsEmptyPaths = integer("sg") == 0 && integer("negative") > 0;
        Word2Vec model = new Word2Vec.Builder()
                .iterate(new BasicLineIterator(new File(job.get("corpus"))))
                .tokenizerFactory(new DefaultTokenizerFactory())
                .elementsLearningAlgorithm(integer("sg") == 1 ? new SkipGram<VocabWord>() : new CBOW<VocabWord>())
                .useHierarchicSoftmax(integer("negative") == 0 || needsEmptyPaths)
                .negativeSample(integer("negative"))
                .epochs(integer("epochs"))
                .iterations(1)
                .layerSize(integer("size"))
                .windowSize(integer("window"))
                .minWordFrequency(integer("min_count"))
                .sampling(real("sample"))
                .learningRate(real("alpha"))
                .minLearningRate(real("alpha") * FINAL_ALPHA_SHARE)
                .workers(integer("workers"))
                .seed(integer("seed"))
                .batchSize(LINES_AT_ONCE)
                .allowParallelTokenization(false)
                .setVectorsListeners(List.of(new GarbageLimit()))
                .resetModel(false) // or fit() would count the words again
                .build();
        model.getConfiguration().setBatchSize(integer("batch_size"));
        startPhase("vocabulary");
        model.buildVocab();
        if (needsEmptyPaths) {
            model.vocab().vocabWords().forEach(word -> ((VocabWord) word).setCodeLength((short) 0));
        }
        startPhase("training");
        model.fit();
        startPhase("saving");
        save(model, Path.of(job.get("output")));
    }

    /**
     * Each epoch leaves buffers outside the heap, which only a full collection frees, and a heap with room never
     * starts one. So one is started whenever the process has grown by a heap's size since the first epoch.
     */
    private static final class GarbageLimit implements VectorsListener<VocabWord> {
        private long mostBytes;

        @Override
        public boolean validateEvent(ListenerEvent event, long argument) {
            return event == ListenerEvent.EPOCH;
        }

        @Override
        public void processEvent(ListenerEvent event, SequenceVectors<VocabWord> model, long argument) {
            if (mostBytes == 0) {
                mostBytes = Pointer.physicalBytes() + Runtime.getRuntime().maxMemory();
            } else if (Pointer.physicalBytes() > mostBytes) {
                System.gc();
            }
        }
    }

    /** DL4J's own writer has a header of three numbers and encodes words in Base64. */
    private static void save(Word2Vec model, Path output) throws IOException {
        INDArray vectors = model.lookupTable().getWeights();
        try (Writer writer = Files.newBufferedWriter(output)) {
            writer.write(vectors.rows() + " " + vectors.columns() + "\n");
            for (int row = 0; row < vectors.rows(); row++) {
                StringBuilder line = new StringBuilder(model.vocab().wordAtIndex(row));
                for (float value : vectors.data().getFloatsAt((long) row * vectors.columns(), vectors.columns())) {
                    line.append(' ').append(value);
                }
                writer.append(line).append('\n');
            }
        }
    }

    private static void startPhase(String phase) {
        System.out.println("w2vbench: phase " + phase);
    }

    private int integer(String name) {
        return Integer.parseInt(job.get(name));
    }

    private double real(String name) {
        return Double.parseDouble(job.get(name));
    }
}

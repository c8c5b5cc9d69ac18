/* word2vec as the C tool trains it: every example draws its own negatives, and updates its rows at once.

   An example is a hidden vector and its targets. The hidden vector is one context word under skip-gram, and the mean
   of the context under CBOW. The targets are the centre word and its negatives, or the nodes on its Huffman path.

   SIZE, NEGATIVE (0 for the tree) and SKIP_GRAM are given to the compiler, so that the loops unroll and their sums
   stay in registers. simd_model.py lays out the structures, and calls `train` and `merge`. */

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define LANES 16
#define EVEN 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#define LANE_BITS 1, 2, 4, 8, 16, 32, 64, 128
#elif defined(__AVX2__)
#define LANES 8
#define EVEN 0, 2, 4, 6, 8, 10, 12, 14
#define ODD 1, 3, 5, 7, 9, 11, 13, 15
#define LANE_BITS 1, 2, 4, 8, 16, 32, 64, 128
#else /* NEON, or the SSE2 of every x86-64 */
#define LANES 4
#define EVEN 0, 2, 4, 6
#define ODD 1, 3, 5, 7
#define LANE_BITS 1, 2, 4, 8
#endif

#ifdef __clang__
#define SHUFFLE(left, right, order) __builtin_shufflevector(left, right, order)
#define UNROLLED /* Clang does better by itself */
#else
#define SHUFFLE(left, right, order) __builtin_shuffle(left, right, (Ints){order})
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#define INLINE static inline __attribute__((always_inline))

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));

enum {
    WIDTH = (SIZE + LANES - 1) / LANES, /* of a row, in Floats; its padding stays zero */
    PER_CACHE_LINE = 16 / LANES,
    STRIDE = (SIZE + 15) / 16 * PER_CACHE_LINE, /* each row starts a cache line */
    GROUP = LANES < 8 ? LANES : 8,              /* targets that are trained side by side */
    TARGETS = 1 + NEGATIVE,
    TARGETS_AHEAD = 12,    /* between the fetching of a negative's row and its use */
    TARGETS_AT_ONCE = 192, /* that are drawn in one go */
    EXAMPLES_AHEAD = (TARGETS_AHEAD + TARGETS - 1) / TARGETS,
    EXAMPLES_AT_ONCE = (TARGETS_AT_ONCE + TARGETS - 1) / TARGETS,
    CACHED_LEVELS = 8, /* the top of the tree, which needs no fetching */
    LONGEST_PATH = 64, /* a deeper tree takes 10^13 tokens */
    LONGEST_LINE = 1000, /* as in the C tool, a longer one is split */
};

/* A matrix as one worker sees it. Its first rows are the busiest, and the worker trains private copies of those. */
typedef struct {
    Floats *shared, *private, *at_last_merge;
    const float *pulls; /* how hard the updates between two merges pull each private row, at a rate of 1 */
    int64_t private_rows;
} Matrix;

/* A slot of the alias method. It picks one of two runs of words, and all words of a run have the same count. */
typedef struct {
    uint32_t first_run_below;
    struct { uint32_t start, length; } runs[2];
} NoiseSlot;

typedef struct {
    const int32_t *ranks;       /* by a word's number; negative if the word is too rare */
    const uint32_t *keep_up_to; /* by rank: the highest draw that survives subsampling */
    const NoiseSlot *noise;
    const int32_t *path_nodes; /* `depth` for each rank, from its leaf to the root */
    const int8_t *path_turns;  /* +1 or -1, and 0 past the root */
    int64_t noise_slots, depth, window, examples_between_merges;
    int64_t merges; /* by all workers so far */
} Model;

typedef struct {
    Model *model;
    Matrix inputs, outputs;
    uint64_t text_random, noise_random;
    int64_t examples, examples_at_last_merge, merges_at_last_merge;
} Worker;

/* The targets of the coming examples. The first of each is left for its centre word. */
typedef struct {
    Floats *targets[EXAMPLES_AT_ONCE + EXAMPLES_AHEAD][TARGETS];
    int used;
} Draws;

/* What a centre word's examples predict: its own row, or else the turns at the nodes of its path. */
typedef struct {
    Floats *rows[NEGATIVE ? 1 : LONGEST_PATH];
    uint64_t positive_bits;
    int count;
} Centre;

/* Wang Yi's wyrand. */
INLINE uint64_t next_random(uint64_t *state) {
    *state += 0xa0761d6478bd642f;
    __uint128_t product = (__uint128_t)*state * (*state ^ 0xe7037ed1a0b428db);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

INLINE uint32_t below(uint64_t limit, uint32_t draw) { return draw * limit >> 32; }

INLINE Floats *row_of(const Matrix *matrix, int64_t rank) {
    return (rank < matrix->private_rows ? matrix->private : matrix->shared) + rank * STRIDE;
}

INLINE void prefetch_row(const Floats *row) {
    UNROLLED for (int at = 0; at < WIDTH; at += PER_CACHE_LINE) __builtin_prefetch(row + at);
}

INLINE void copy_row(Floats *to, const Floats *from) {
    UNROLLED for (int at = 0; at < WIDTH; at++) to[at] = from[at];
}

INLINE void add_row(Floats *to, const Floats *from) {
    UNROLLED for (int at = 0; at < WIDTH; at++) to[at] += from[at];
}

/* Return a lane for each of the vectors, with the sum of that vector's lanes. */
INLINE Floats sums_of(Floats *vectors, int count) {
    UNROLLED for (int lanes = LANES; lanes > 1; lanes /= 2) {
        UNROLLED for (int at = 0; at < GROUP; at += 2) {
            if (at >= count) break;
            Floats left = vectors[at], right = vectors[at + 1 < count ? at + 1 : at];
            vectors[at / 2] = SHUFFLE(left, right, EVEN) + SHUFFLE(left, right, ODD);
        }
        count = (count + 1) / 2;
    }
    return vectors[0];
}

INLINE Floats only_where(Ints condition, Floats value) { return (Floats)(condition & (Ints)value); }

/* Return label - sigmoid(score). Past 6 either way, the C tool takes the sigmoid of a sampled target to be 0 or 1,
   and leaves a node of the tree as it is. */
INLINE Floats errors_of(Floats scores, int32_t positive_bits) {
    Floats ones = (Floats){0} + 1, labels = only_where(((Ints){LANE_BITS} & positive_bits) != 0, ones);
    Ints is_high = scores >= 6, is_beyond = is_high | (scores <= -6);
    /* A Pade approximant, which is within 0.000001 of the sigmoid in that range. */
    Floats squares = scores * scores;
    Floats numerator = scores * (2162160 + squares * (69300 + squares * (378 + squares * 0.25f)));
    Floats denominator = 8648640 + squares * (997920 + squares * (12600 + squares * 28));
    Floats within = only_where(~is_beyond, labels - 0.5f - numerator / denominator);
    if (!NEGATIVE) return within;
    return (Floats)((Ints)within | (Ints)only_where(is_beyond, labels - only_where(is_high, ones)));
}

/* Update up to GROUP different rows, and add the hidden vector's correction to `corrected`, which may be that vector.
   The `upcoming` rows are fetched a cache line at a time meanwhile: all at once would stall the arithmetic. */
INLINE void train_group(Floats *const *targets, int count, int32_t positive_bits, Floats *const *upcoming,
                        const Floats *hidden, Floats *corrected, float rate) {
    Floats products[GROUP];
    UNROLLED for (int t = 0; t < count; t++) products[t] = hidden[0] * targets[t][0];
    UNROLLED for (int at = 1; at < WIDTH; at++) {
        UNROLLED for (int t = 0; t < count; t++) products[t] += hidden[at] * targets[t][at];
    }
    Floats steps = errors_of(sums_of(products, count), positive_bits) * rate;
    Floats *rows[GROUP], *later[GROUP];
    UNROLLED for (int t = 0; t < count; t++) {
        rows[t] = targets[t];
        later[t] = upcoming ? upcoming[t] : 0;
    }
    UNROLLED for (int at = 0; at < WIDTH; at++) {
        Floats before = hidden[at], sum = corrected[at];
        UNROLLED for (int t = 0; t < count; t++) {
            Floats row = rows[t][at];
            sum += steps[t] * row;
            rows[t][at] = row + steps[t] * before;
            bool is_negative = upcoming && !(positive_bits >> t & 1);
            if (is_negative && at % PER_CACHE_LINE == 0) __builtin_prefetch(later[t] + at);
        }
        corrected[at] = sum;
    }
}

/* Train sampled targets as the C tool does where a row comes twice: it skips a negative that is the centre word,
   and takes the second step of any other after its first. */
__attribute__((noinline)) static void train_one_by_one(Floats *const *targets, int first, int count,
                                                       const Floats *hidden, Floats *corrected, float rate) {
    Floats before[WIDTH];
    copy_row(before, hidden);
    for (int t = first; t < first + count; t++) {
        if (t == 0 || targets[t] != targets[0]) train_group(targets + t, 1, t == 0, 0, before, corrected, rate);
    }
}

INLINE void train_sampled(Floats *const *targets, Floats *const *upcoming, int first, int count,
                          const Floats *hidden, Floats *corrected, float rate) {
    UNROLLED for (int t = 0; t < count; t++) {
        if (first && targets[first + t] == targets[0]) goto has_a_row_twice;
        UNROLLED for (int earlier = 0; earlier < t; earlier++) {
            if (__builtin_expect(targets[first + t] == targets[first + earlier], false)) goto has_a_row_twice;
        }
    }
    train_group(targets + first, count, first == 0, upcoming + first, hidden, corrected, rate);
    return;
has_a_row_twice:
    train_one_by_one(targets, first, count, hidden, corrected, rate);
}

static void draw_negatives(Worker *worker, Floats *(*targets)[TARGETS], int examples) {
    const NoiseSlot *noise = worker->model->noise;
    const Matrix outputs = worker->outputs;
    uint64_t random = worker->noise_random, slots = worker->model->noise_slots;
    for (int example = 0; example < examples; example++) {
        UNROLLED for (int t = 1; t < TARGETS; t++) {
            uint64_t draw = next_random(&random), spot = (draw >> 32) * slots;
            const NoiseSlot *slot = &noise[spot >> 32];
            int run = (uint32_t)spot >= slot->first_run_below;
            targets[example][t] = row_of(&outputs, slot->runs[run].start + below(slot->runs[run].length, draw));
        }
    }
    worker->noise_random = random;
}

INLINE void train_on_negatives(Worker *worker, Draws *draws, const Centre *centre, const Floats *hidden,
                               Floats *corrected, float rate) {
    if (draws->used == EXAMPLES_AT_ONCE) {
        memmove(draws->targets, draws->targets + EXAMPLES_AT_ONCE, EXAMPLES_AHEAD * sizeof draws->targets[0]);
        draw_negatives(worker, draws->targets + EXAMPLES_AHEAD, EXAMPLES_AT_ONCE);
        draws->used = 0;
    }
    Floats **targets = draws->targets[draws->used], **upcoming = draws->targets[draws->used + EXAMPLES_AHEAD];
    draws->used++;
    targets[0] = centre->rows[0];
    int first = 0;
    for (; first + GROUP <= TARGETS; first += GROUP) {
        train_sampled(targets, upcoming, first, GROUP, hidden, corrected, rate);
    }
    if (TARGETS % GROUP) train_sampled(targets, upcoming, first, TARGETS % GROUP, hidden, corrected, rate);
}

INLINE void train_on_path(const Centre *path, const Floats *hidden, Floats *corrected, float rate) {
    for (int first = 0; first < path->count; first += GROUP) {
        int32_t positive_bits = path->positive_bits >> first;
#define WITH(count) case count: train_group(path->rows + first, count, positive_bits, 0, hidden, corrected, rate); break;
        switch (path->count - first < GROUP ? path->count - first : GROUP) {
            WITH(1) WITH(2) WITH(3) WITH(4)
#if LANES > 4
            WITH(5) WITH(6) WITH(7) WITH(8)
#endif
        }
    }
}

INLINE void train_example(Worker *worker, Draws *draws, const Centre *centre, const Floats *hidden,
                          Floats *corrected, float rate) {
    if (NEGATIVE) train_on_negatives(worker, draws, centre, hidden, corrected, rate);
    else train_on_path(centre, hidden, corrected, rate);
    worker->examples++;
}

/* The rows of a window's words. The centre word's own is among them, and is no context. */
typedef struct {
    Floats *const *rows;
    int centre, contexts;
} Window;

INLINE Floats *context_of(Window window, int at) { return window.rows[at + (at >= window.centre)]; }

INLINE void train_skip_gram(Worker *worker, Draws *draws, const Centre *centre, Window window, float rate) {
    for (int at = 0; at < window.contexts; at++) {
        Floats *input = context_of(window, at), before[WIDTH];
        bool has_several_groups = !NEGATIVE || TARGETS > GROUP; /* and all must see the input as it was */
        if (has_several_groups) copy_row(before, input);
        train_example(worker, draws, centre, has_several_groups ? before : input, input, rate);
    }
}

/* As in the C tool, each context word gets the whole correction, and not its share of it. */
INLINE void train_cbow(Worker *worker, Draws *draws, const Centre *centre, Window window, float rate) {
    Floats sum[WIDTH], mean[WIDTH], correction[WIDTH];
    copy_row(sum, context_of(window, 0));
    for (int at = 1; at < window.contexts; at++) add_row(sum, context_of(window, at));
    UNROLLED for (int at = 0; at < WIDTH; at++) {
        mean[at] = sum[at] * (1.f / window.contexts);
        correction[at] = (Floats){0};
    }
    train_example(worker, draws, centre, mean, correction, rate);
    copy_row(sum, correction); /* which can stay in registers */
    for (int at = 0; at < window.contexts; at++) add_row(context_of(window, at), sum);
}

/* Find the rows that a word's examples predict, and start to fetch them. */
INLINE void look_up(const Worker *worker, int64_t word, Centre *centre) {
    if (NEGATIVE) {
        prefetch_row(centre->rows[0] = row_of(&worker->outputs, word));
        return;
    }
    int depth = worker->model->depth, count = 0;
    const int32_t *nodes = worker->model->path_nodes + word * depth;
    const int8_t *turns = worker->model->path_turns + word * depth;
    uint64_t positive_bits = 0;
    for (; count < depth && turns[count]; count++) {
        centre->rows[count] = row_of(&worker->outputs, nodes[count]);
        positive_bits |= (uint64_t)(turns[count] > 0) << count;
    }
    for (int t = 0; t < count - CACHED_LEVELS; t++) prefetch_row(centre->rows[t]);
    centre->count = count;
    centre->positive_bits = positive_bits;
}

INLINE void prefetch_path(const Model *model, int64_t word) {
    __builtin_prefetch(model->path_nodes + word * model->depth);
    __builtin_prefetch(model->path_nodes + word * model->depth + model->depth - 1);
    __builtin_prefetch(model->path_turns + word * model->depth);
}

/* A busy row nears its goal in each worker alone, so the sum of their changes would overshoot. Each adds no more than
   its share of the way: the whole change of a quiet row, and for the busiest only enough to make the mean. */
static void merge_matrix(const Matrix *matrix, float rate, float contributors) {
    for (int64_t rank = 0; rank < matrix->private_rows; rank++) {
        float pull = rate * matrix->pulls[rank];
        float way_gone = contributors * pull / (1 + pull); /* by all together, where 1 reaches the goal */
        float share = way_gone > 1 ? 1 / way_gone : 1;
        Floats *shared = matrix->shared + rank * STRIDE, *private = matrix->private + rank * STRIDE;
        Floats *before = matrix->at_last_merge + rank * STRIDE;
        UNROLLED for (int at = 0; at < WIDTH; at++) {
            shared[at] = private[at] = before[at] = shared[at] + share * (private[at] - before[at]);
        }
    }
}

/* Add a worker's changes to the shared rows, and renew its copies. */
void merge(Worker *worker, float rate) {
    int64_t merges = __atomic_add_fetch(&worker->model->merges, 1, __ATOMIC_RELAXED);
    /* The merges since its last one: about one for each core at work, and many if this worker was kept waiting. */
    int64_t contributors = merges - worker->merges_at_last_merge;
    merge_matrix(&worker->inputs, rate, contributors);
    merge_matrix(&worker->outputs, rate, contributors);
    worker->merges_at_last_merge = merges;
    worker->examples_at_last_merge = worker->examples;
}

static void train_line(Worker *worker, Draws *draws, const int32_t *words, int length, float rate) {
    const Model *model = worker->model;
    const int widest = model->window;
    Floats *inputs[LONGEST_LINE];
    for (int at = 0; at < length; at++) inputs[at] = row_of(&worker->inputs, words[at]);
    Centre centres[2]; /* this word's and the next's */
    look_up(worker, words[0], &centres[0]);
    for (int at = 0; at < length; at++) {
        if (at + widest + 1 < length) prefetch_row(inputs[at + widest + 1]);
        if (at + 1 < length) look_up(worker, words[at + 1], &centres[(at + 1) % 2]);
        if (!NEGATIVE && at + 2 < length) prefetch_path(model, words[at + 2]);
        int reach = 1 + below(widest, next_random(&worker->text_random));
        int first = at > reach ? at - reach : 0, last = at + reach < length ? at + reach : length - 1;
        Window window = {.rows = inputs + first, .centre = at - first, .contexts = last - first};
        if (SKIP_GRAM) train_skip_gram(worker, draws, &centres[at % 2], window, rate);
        else train_cbow(worker, draws, &centres[at % 2], window, rate);
        if (worker->examples - worker->examples_at_last_merge >= model->examples_between_merges) merge(worker, rate);
    }
}

/* Train on a piece of text. A token's code is twice its word's number, plus one if it ends a line. */
void train(Worker *state, const int32_t *codes, int64_t length, float first_rate, float last_rate) {
    Worker worker = *state; /* on this thread's stack, where it shares no cache line with another */
    const int32_t *ranks = worker.model->ranks;
    const uint32_t *keep_up_to = worker.model->keep_up_to;
    Draws draws = {0};
    draw_negatives(&worker, draws.targets, EXAMPLES_AT_ONCE + EXAMPLES_AHEAD);
    for (int64_t at = 0; at < length;) {
        float rate = first_rate + (last_rate - first_rate) * at / length;
        int32_t words[LONGEST_LINE];
        int kept = 0;
        for (bool has_ended = false; !has_ended && at < length && kept < LONGEST_LINE; at++) {
            int32_t rank = words[kept] = ranks[codes[at] >> 1];
            if (rank >= 0) kept += (uint32_t)next_random(&worker.text_random) <= keep_up_to[rank];
            has_ended = codes[at] & 1;
        }
        if (kept > 1) train_line(&worker, &draws, words, kept, rate);
    }
    *state = worker;
}

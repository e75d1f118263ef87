
// Reads the input and then the output's first contents from stdin, runs the kernels, and writes the
// output to stdout. Work-items are coroutines that take turns from one barrier to the next.
static _Alignas(16) uchar input[11 * 4096], output[SLOTS * SLOT_BYTES], stacks[GROUP_SIZE][1 << 18];
static void (*const kernels[])(BUFFERS) = {KERNELS};
static ucontext_t scheduler, items[GROUP_SIZE];
static uint current_kernel, running;

static void wait_for_group(void) {
    swapcontext(&items[current_item], &scheduler);
}

static void run_item(void) {
    kernels[current_kernel](output, input, input);
    running--;
}

static void run_group(void) {
    for (uint i = 0; i < GROUP_SIZE; i++) {
        getcontext(&items[i]);
        items[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        items[i].uc_link = &scheduler;
        makecontext(&items[i], run_item, 0);
    }
    for (running = GROUP_SIZE; running == GROUP_SIZE;)
        for (current_item = 0; current_item < GROUP_SIZE; current_item++)
            swapcontext(&scheduler, &items[current_item]);
    // Only some have ended, so a barrier stood in divergent code.
    if (running != 0)
        __builtin_trap();
}

int main(void) {
    if (!fread(input, sizeof input, 1, stdin) || !fread(output, sizeof output, 1, stdin))
        return 1;
    for (; current_kernel < sizeof kernels / sizeof *kernels; current_kernel++)
        for (current_group = 0; current_group < GROUPS; current_group++)
            run_group();
    return !fwrite(output, sizeof output, 1, stdout);
}

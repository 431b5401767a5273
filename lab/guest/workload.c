/* Holds a chosen amount of one resource, so that a scenario can be written as arguments.
 *
 *   workload                                          holds nothing; also the sandbox's program
 *   workload KIND START [PER_SECOND PEAK [TROUGH]]    holds START, and grows to PEAK by the clock
 *
 * Amounts are in MiB, but for inodes and processes. With TROUGH, memory falls back there at each
 * peak, like a collected heap. Files go in the working directory.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MIB (1L << 20)

static char *heap;
static int file;

static void memory(long n) {
    if (madvise(heap + n * MIB, MIB, MADV_POPULATE_WRITE)) err(1, "memory");
}

static void disk(long n) {
    if (posix_fallocate(file, n * MIB, MIB)) errx(1, "the disk is full");
}

/* Reading a hole fills the page cache and takes no disk. */
static void cold_cache(long n) {
    char byte;
    if (ftruncate(file, (n + 1) * MIB)) err(1, "cache");
    for (long offset = n * MIB; offset < (n + 1) * MIB; offset += getpagesize())
        if (pread(file, &byte, 1, offset) < 0) err(1, "cache");
}

/* A second read makes the pages active, and active pages count in the working set. */
static void hot_cache(long n) {
    cold_cache(n);
    cold_cache(n);
}

static void inodes(long n) {
    char name[24];
    snprintf(name, sizeof name, "%ld", n);
    if (close(creat(name, 0600))) err(1, "inodes");
}

static void processes(long n) {
    pid_t child = fork();
    if (child < 0) err(1, "process %ld", n);
    while (child == 0) pause();
}

static const struct { const char *name; void (*take)(long); } kinds[] = {
    {"memory", memory},
    {"disk", disk},
    {"cold-cache", cold_cache},
    {"hot-cache", hot_cache},
    {"inodes", inodes},
    {"processes", processes},
};

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void hold(void (*take)(long), long start, double rate, long peak, long trough) {
    long held = 0;
    heap = mmap(NULL, (peak + 1) * MIB, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    file = open("held", O_CREAT | O_RDWR, 0600);
    if (heap == MAP_FAILED || file < 0) err(1, "start");
    while (held < start) take(held++);
    for (double since = seconds(); held < peak; usleep(250000)) {
        while (held < peak && held < start + rate * (seconds() - since)) take(held++);
        if (held == peak && trough) {
            madvise(heap + trough * MIB, (peak - trough) * MIB, MADV_DONTNEED);
            held = start = trough;
            since = seconds();
        }
    }
}

/* Status 0, as a well-behaved server gives: such a victim can end as Succeeded. */
static void stop(int signal_number) {
    (void)signal_number;
    _Exit(0);
}

int main(int argc, char **argv) {
    signal(SIGTERM, stop);
    if (argc > 1) {
        void (*take)(long) = NULL;
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
            if (!strcmp(argv[1], kinds[i].name)) take = kinds[i].take;
        if (!take || (argc != 3 && argc != 5 && argc != 6))
            errx(2, "usage: workload KIND START [PER_SECOND PEAK [TROUGH]]");
        long start = atol(argv[2]);
        hold(take, start, argc > 3 ? atof(argv[3]) : 0, argc > 3 ? atol(argv[4]) : start,
             argc > 5 ? atol(argv[5]) : 0);
    }
    for (;;) pause();
}

// The program as a process: its streams, signals, threads, children and libraries.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nnpa.h"

extern char** environ;
static char** arguments;

static void echo(void) {
  for (char** word = arguments; *word != 0; ++word) printf("argument %s\n", *word);
  for (char** word = environ; *word != 0; ++word) printf("variable %s\n", *word);
  for (int letter; (letter = getchar()) != EOF;) fputc(letter, stderr);
  exit(42);
}

static void capabilities(void) {
  CHECK(getauxval(AT_HWCAP) & 1 << 20 && getauxval(AT_HWCAP) & HWCAP_S390_VX && getauxval(AT_PAGESZ) == 4096);
}

static void say_ready(void) {
  puts("ready");
  fflush(stdout);
}

/// Adds, waits for a line or the end of its input, and adds again.
static void waiting(void) {
  add_once(0);
  convert_ones(5);
  say_ready();
  getchar();
  add_once(1);
}

static void leave(int number) { _exit(number); }

static void catching(void) {
  signal(SIGTERM, leave);
  signal(SIGINT, leave);
  signal(SIGUSR1, leave);
  waiting();
}

static void dispositions(void) {
  sigset_t blocked;
  sigprocmask(SIG_SETMASK, 0, &blocked);
  printf("%d %d %d %d\n", sigismember(&blocked, SIGUSR2), sigismember(&blocked, SIGTERM),
         signal(SIGHUP, SIG_DFL) == SIG_IGN, signal(SIGPIPE, SIG_DFL) == SIG_IGN);
}

static void blocked(void) {
  sigset_t all;
  signal(SIGILL, leave);
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, 0);
  add_once(0);
  convert_ones(1);
  sigprocmask(SIG_SETMASK, 0, &all);
  CHECK(sigismember(&all, SIGILL) && sigismember(&all, SIGTERM));
}

static Block handlers_block;
static volatile int ticks;

static void tick(int number) {
  (void)number;
  CHECK(nnpa(ADD, &handlers_block).condition == 0);
  convert_ones(1);
  if (++ticks < 20) ualarm(200, 0);
}

/// The handler uses the accelerator too, and may interrupt a trampoline.
static void interrupted(void) {
  handlers_block = addition(3, 70, 9);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, 0);
  ualarm(200, 0);
  for (unsigned i = 0; ticks < 20; ++i) {
    add_once(i);
    convert_ones(100);
  }
  check_sum(handlers_block.outputs[0], 9);
}

static void* work(void* count) {
  for (long i = 0; i < (long)count; ++i) add_once((long)count + i);
  convert_ones((long)count);
  return 0;
}

static void threads(void) {
  pthread_t all[4];
  for (long i = 0; i < 4; ++i) CHECK(pthread_create(&all[i], 0, work, (void*)(10 + i)) == 0);
  for (int i = 0; i < 4; ++i) pthread_join(all[i], 0);
}

static void forking(void) {
  work((void*)1);
  const pid_t child = fork();
  work((void*)(child == 0 ? 20L : 10L));
  if (child == 0) _exit(7);
  int status;
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
  CHECK(system("test -z \"$LD_AUDIT\"") == 0);
}

static void orphan(void) {
  if (fork() == 0) waiting();
}

/// CLZG, and then an instruction that not even a later QEMU can have.
static void z17_code(void) { __asm__ volatile(".insn rre,0xB9680000,%%r1,%%r1\n .short 0" ::: "r1"); }

#ifndef STATIC
static void loading(void) {
  for (int i = 0; i < 3; ++i) {
    void* const library = dlopen("libadder.so", RTLD_NOW);
    CHECK(library != 0);
    ((void (*)(void))dlsym(library, "add_in_library"))();
    dlclose(library);
  }
}
#endif

int main(int argc, char** argv) {
  CHECK(argc >= 2);
  arguments = argv;
  SCENARIO(echo);
  SCENARIO(capabilities);
  SCENARIO(waiting);
  SCENARIO(catching);
  SCENARIO(dispositions);
  SCENARIO(blocked);
  SCENARIO(interrupted);
  SCENARIO(threads);
  SCENARIO(forking);
  SCENARIO(orphan);
  SCENARIO(z17_code);
#ifndef STATIC
  SCENARIO(loading);
#endif
  return 98;
}

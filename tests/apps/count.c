/* Counts until the file "finish" appears, saving its count on request and resuming from it. With
 * the argument "requeue", it has the job requeued after saving. It builds as C and as C++. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ueguard.h>
#include <unistd.h>

static long load(void) {
  char text[32] = "0";
  FILE* file = fopen("count.saved", "r");
  if (file == NULL) return 0;
  if (fgets(text, sizeof text, file) == NULL) abort();
  fclose(file);
  return strtol(text, NULL, 10);
}

static void save(long count) {
  FILE* file = fopen("count.saved", "w");
  if (file == NULL) abort();
  fprintf(file, "%ld\n", count);
  fclose(file);
}

int main(int argc, char** argv) {
  const int next = argc > 1 && strcmp(argv[1], "requeue") == 0 ? UEGUARD_REQUEUE : UEGUARD_CONTINUE;
  setvbuf(stdout, NULL, _IOLBF, 0);
  long count = load();
  printf("counting from %ld\n", count);
  while (access("finish", F_OK) != 0) {
    usleep(20000);
    ++count;
    if (ueguard_checkpoint_requested()) {
      save(count);
      printf("saved: %d\n", ueguard_checkpoint_done(next));
    }
  }
  return 0;
}

/* worker DIRECTORY: an MPI rank that runs rounds on request, by the protocol of Worker.java. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* WINDOW is the number of messages that ucx_perftest keeps in flight. */
enum { LARGEST = 64 << 20, WINDOW = 32, DATA = 1, ACK = 2 };

static int rank, ranks;
static char *source, *target;

static void require(int condition, const char *failure) {
  if (!condition) {
    fprintf(stderr, "%s\n", failure);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void ping_pong(int size, int count) {
  for (int i = 0; i < count; i++) {
    if (rank == 0) MPI_Send(source, size, MPI_BYTE, 1, DATA, MPI_COMM_WORLD);
    MPI_Recv(target, size, MPI_BYTE, 1 - rank, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(source, size, MPI_BYTE, 0, DATA, MPI_COMM_WORLD);
  }
}

static void stream(int size, int count) {
  MPI_Request window[WINDOW];
  for (int i = 0; i < count; i++) {
    MPI_Request *request = &window[i % WINDOW];
    if (i >= WINDOW) MPI_Wait(request, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Isend(source, size, MPI_BYTE, 1, DATA, MPI_COMM_WORLD, request);
    else MPI_Irecv(target, size, MPI_BYTE, 0, DATA, MPI_COMM_WORLD, request);
  }
  MPI_Waitall(count < WINDOW ? count : WINDOW, window, MPI_STATUSES_IGNORE);
  if (rank == 0) MPI_Recv(NULL, 0, MPI_BYTE, 1, ACK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  else MPI_Send(NULL, 0, MPI_BYTE, 0, ACK, MPI_COMM_WORLD);
}

static void allreduce(int size, int count) {
  for (int i = 0; i < count; i++) {
    MPI_Allreduce(source, target, size / 8, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  }
  require(*(int64_t *)target == ranks * *(int64_t *)source, "allreduce gave a wrong sum");
}

/* As SegmentCollective.java: floats, and the size is that of the whole vector. */
static void collective(const char *name, int size, int count) {
  int part = size / 4 < ranks ? 1 : size / 4 / ranks, whole = part * ranks;
  MPI_Comm all = MPI_COMM_WORLD;
#define REPEAT(call) for (int i = 0; i < count; i++) call
  if (!strcmp(name, "allReduceInto")) REPEAT(MPI_Allreduce(source, target, whole, MPI_FLOAT, MPI_SUM, all));
  else if (!strcmp(name, "broadcastInto")) REPEAT(MPI_Bcast(target, whole, MPI_FLOAT, 0, all));
  else if (!strcmp(name, "allGatherInto")) REPEAT(MPI_Allgather(source, part, MPI_FLOAT, target, part, MPI_FLOAT, all));
  else if (!strcmp(name, "allToAllInto")) REPEAT(MPI_Alltoall(source, part, MPI_FLOAT, target, part, MPI_FLOAT, all));
  else if (!strcmp(name, "reduceScatterInto")) REPEAT(MPI_Reduce_scatter_block(source, target, part, MPI_FLOAT, MPI_SUM, all));
  else require(0, "there is no such workload");
  MPI_Barrier(all);
}

static void barrier(int count) {
  for (int i = 0; i < count; i++) MPI_Barrier(MPI_COMM_WORLD);
}

static double nanos_each(const char *workload, int size, int count) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  if (!strcmp(workload, "ping-pong")) ping_pong(size, count);
  else if (!strcmp(workload, "stream")) stream(size, count);
  else if (!strcmp(workload, "allreduce")) allreduce(size, count);
  else if (!strcmp(workload, "barrier")) barrier(count);
  else collective(workload, size, count);
  return 1e9 * (MPI_Wtime() - start) / count;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(argc == 2, "usage: worker DIRECTORY");
  source = aligned_alloc(4096, LARGEST);
  target = aligned_alloc(4096, LARGEST);
  require(source && target, "out of memory");
  memset(source, 1, LARGEST);
  memset(target, 2, LARGEST);

  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s/%d", argv[1], rank);
  int runner = socket(AF_UNIX, SOCK_STREAM, 0);
  require(!connect(runner, (struct sockaddr *)&address, sizeof address), "cannot reach the runner");
  FILE *commands = fdopen(runner, "r");
  char line[128], workload[32];
  dprintf(runner, "no address\n");
  if (fgets(line, sizeof line, commands)) dprintf(runner, "ready\n");
  while (fgets(line, sizeof line, commands)) {
    int size, count;
    double nanos = 0;
    if (sscanf(line, "run %d %d %31s", &size, &count, workload) == 3) {
      require(size <= LARGEST, "the message is too large");
      if (strcmp(workload, "barrier")) nanos_each(workload, size, count / 16 + 2);
      nanos = nanos_each(workload, size, count);
    }
    dprintf(runner, "%.3f false\n", nanos);
  }
  return MPI_Finalize();
}

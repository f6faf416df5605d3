/* allreduce BYTES COUNT: the time of one MPI_Allreduce that sums 64-bit integers. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static double seconds_for(int calls, const int64_t *values, int64_t *sums, int length) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (int i = 0; i < calls; i++) {
    MPI_Allreduce(values, sums, length, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Wtime() - start;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int length = argc == 3 ? atoi(argv[1]) / (int)sizeof(int64_t) : 0;
  int calls = argc == 3 ? atoi(argv[2]) : 0;
  if (length < 1 || calls < 1) {
    fprintf(stderr, "usage: allreduce BYTES COUNT\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }

  int64_t values[length], sums[length];
  for (int i = 0; i < length; i++) {
    values[i] = rank + 1;
  }
  seconds_for(calls / 8, values, sums, length);
  double seconds = seconds_for(calls, values, sums, length);
  if (sums[length - 1] != ranks * (ranks + 1) / 2) {
    fprintf(stderr, "allreduce gave a wrong sum\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0) {
    printf("%.2f ns a call\n", 1e9 * seconds / calls);
  }
  return MPI_Finalize();
}

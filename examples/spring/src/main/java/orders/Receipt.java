package orders;

record Receipt(int number, long server) {}

package orders;

record Order(int number, String item) {}

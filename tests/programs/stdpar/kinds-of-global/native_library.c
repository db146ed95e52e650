int of_a_library = 200;

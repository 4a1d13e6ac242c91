"""Times this project and its peers on the same data, and checks that their answers agree."""

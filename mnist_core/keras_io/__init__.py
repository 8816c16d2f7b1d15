"""Reading and writing Keras's files, without TensorFlow. Nothing in a file is ever run."""

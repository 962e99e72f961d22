"""How a row's target comes about from the function's value there. A new one takes a file and a line in `table`."""

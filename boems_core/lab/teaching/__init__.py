"""What the Learn and Optimize pages show, apart from how it is drawn."""

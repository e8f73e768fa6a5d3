"""What rules predict (classes, numbers or labels), and the fit of each kind of model."""

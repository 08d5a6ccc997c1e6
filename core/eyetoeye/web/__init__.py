"""The server: routes, sign-in, the labelling widget, and the parts that pages are built from."""

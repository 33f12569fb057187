"""A result for people: the terminal summary and the HTML pages, all made from `Result.to_dict()`."""

"""Ways to fit one conditional mean. `slot.Learners` chooses among them."""

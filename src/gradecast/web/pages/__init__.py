"""What every page is made of: the visit, lists, forms, charts and the frame around them."""

"""The site: a Django app per subject. Pages authorise, call the functions of `api`, and present."""

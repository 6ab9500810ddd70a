"""Messages to people: shown in the site, and mailed where there is a server and an address."""

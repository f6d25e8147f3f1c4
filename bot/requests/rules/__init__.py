"""The runner's rules, by subject. `requests.decide` puts them in order."""

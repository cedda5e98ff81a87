"""The summary, the answer in words, and the page that the analyses' sections go into."""

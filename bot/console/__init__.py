"""The door for people in a browser: server-drawn pages, and a form for each change."""

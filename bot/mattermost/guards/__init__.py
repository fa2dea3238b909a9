"""What is checked against Mattermost before the first write."""

"""`lq setup` and `lq pi set`: joining a lab to its Mattermost site."""

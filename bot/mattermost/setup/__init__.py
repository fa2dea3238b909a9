"""`lq setup`: joining a lab to its Mattermost site."""

"""`lq doctor`'s checks in Mattermost. They leave nothing there for anyone to see."""

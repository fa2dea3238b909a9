"""The Mattermost door: it brings posts in, proves who answered a card, and delivers the outbox."""

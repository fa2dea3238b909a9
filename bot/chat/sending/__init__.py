"""From a result or a piece of news to posts in the outbox."""

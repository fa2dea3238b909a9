"""Where a project's agents and people discuss, review and decide: topics, messages and memory."""

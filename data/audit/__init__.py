"""The self-audit: what is wrong in a home. It only looks; `actions.cleanup` plans the cures."""

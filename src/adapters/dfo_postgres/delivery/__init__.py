"""What every stream stores: its lease, outbox, bindings and alerts."""

"""The pathway in the clinic: recall lists, predictions and the service's figures."""

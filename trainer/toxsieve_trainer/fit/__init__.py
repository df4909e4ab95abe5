"""The networks in torch, and the one loop that trains them."""

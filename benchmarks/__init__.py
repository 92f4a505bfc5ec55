"""Speed beside the peers (``speed``) and long simulations (``studies``)."""

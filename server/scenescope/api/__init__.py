"""The web app's server.

`server` listens, `guard` admits, and `app` joins the routers in `routes`. Those are thin: `library` knows the scenes,
`catalogue` the runs, `worker` filters in other processes, and `views` and `charts` fill in the `messages`.
"""

"""The people of the back office: their accounts, and how they prove who they are."""

"""What is asked of a model once it is in use: has its data drifted, is a new one better, and what does it do?"""

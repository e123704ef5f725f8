"""The SVM: its dual, solved by projected gradient."""

"""Linear classifiers with weights from a finite set: SVM-DISC (Jarray and Boughorbel) and DILSVM."""

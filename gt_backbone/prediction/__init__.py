"""Link prediction: scores for pairs, and a combination of them that is learnt from hidden links."""

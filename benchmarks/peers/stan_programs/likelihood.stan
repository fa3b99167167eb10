// Functions shared by the four models. Parameters always come in the order
// sensitivity, learning rate, social weight, conformity, experience bias, demonstrator weight.

vector inverse_link(vector x) {
  return [exp(x[1]), inv_logit(x[2]), inv_logit(x[3]), exp(x[4]), x[5], inv_logit(x[6])]';
}

// A cell is a set of rows with the same parameter values, which are transformed only once.
real ewa_lpmf(array[] int choice, array[] vector natural, array[] int cell, array[] int starts,
              data vector payoff, data array[] vector counts, array[,] int seen_choice,
              data array[] vector seen_experience, int K) {
  int N = size(choice);
  vector[N] probability;
  vector[K] attraction;
  for (n in 1:N) {
    int c = choice[n];
    real lambda = natural[cell[n], 1];
    real phi = natural[cell[n], 2];
    if (starts[n]) attraction = rep_vector(0, K);
    real own = softmax(lambda * attraction)[c];

    if (sum(counts[n]) == 0) {
      probability[n] = own;
    } else {
      real sigma = natural[cell[n], 3];
      probability[n] = (1 - sigma) * own;
      if (counts[n, c] > 0) {
        real f = natural[cell[n], 4];
        real beta = natural[cell[n], 5];
        real kappa = natural[cell[n], 6];
        real conformity_total = 0;
        real pull_total = 0;
        real pull_chosen = 0;
        for (k in 1:K) {
          if (counts[n, k] > 0) conformity_total += (counts[n, k] / counts[n, c]) ^ f;
        }
        for (d in 1:size(seen_choice[n])) {
          if (seen_choice[n, d] > 0) {
            real pull = exp(beta * seen_experience[n, d]);
            pull_total += pull;
            if (seen_choice[n, d] == c) pull_chosen += pull;
          }
        }
        probability[n] += sigma * ((1 - kappa) / conformity_total + kappa * pull_chosen / pull_total);
      }
    }

    attraction *= 1 - phi;
    attraction[c] += phi * payoff[n];
  }
  return sum(log(probability));
}

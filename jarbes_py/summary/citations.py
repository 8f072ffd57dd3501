"""The works that a methods paragraph cites, numbered as they first appear."""

from dataclasses import dataclass

from jarbes_py.support.wording import printable

WORKS = {
    "JAGS": "Plummer M (2003). JAGS: a program for analysis of Bayesian graphical models using "
    "Gibbs sampling. Proceedings of the 3rd International Workshop on Distributed Statistical "
    "Computing.",
    "NIMBLE": "de Valpine P, Turek D, Paciorek CJ, et al. (2017). Programming with models: "
    "writing statistical algorithms for general model structures with NIMBLE. Journal of "
    "Computational and Graphical Statistics 26:403-413.",
    "Stan": "Carpenter B, Gelman A, Hoffman MD, et al. (2017). Stan: a probabilistic programming "
    "language. Journal of Statistical Software 76(1):1-32.",
    "OpenBUGS": "Lunn D, Spiegelhalter D, Thomas A, Best N (2009). The BUGS project: evolution, "
    "critique and future directions. Statistics in Medicine 28:3049-3067.",
    "R-hat": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner PC (2021). Rank-normalization, "
    "folding, and localization: an improved R-hat for assessing convergence of MCMC. Bayesian "
    "Analysis 16:667-718.",
    "I2": "Higgins JPT, Thompson SG (2002). Quantifying heterogeneity in a meta-analysis. "
    "Statistics in Medicine 21:1539-1558.",
    "Egger": "Egger M, Davey Smith G, Schneider M, Minder C (1997). Bias in meta-analysis detected "
    "by a simple, graphical test. BMJ 315:629-634.",
    "Harbord": "Harbord RM, Egger M, Sterne JAC (2006). A modified test for small-study effects in "
    "meta-analyses of controlled trials with binary endpoints. Statistics in Medicine "
    "25:3443-3457.",
    "trim-and-fill": "Duval S, Tweedie R (2000). Trim and fill: a simple funnel-plot-based method "
    "of testing and adjusting for publication bias in meta-analysis. Biometrics 56:455-463.",
    "REML": "Viechtbauer W (2005). Bias and efficiency of meta-analytic variance estimators in the "
    "random-effects model. Journal of Educational and Behavioral Statistics 30:261-293.",
    "DL": "DerSimonian R, Laird N (1986). Meta-analysis in clinical trials. Controlled Clinical "
    "Trials 7:177-188.",
    "PM": "Paule RC, Mandel J (1982). Consensus values and weighting factors. Journal of Research "
    "of the National Bureau of Standards 87:377-385.",
    "MH": "Mantel N, Haenszel W (1959). Statistical aspects of the analysis of data from "
    "retrospective studies of disease. Journal of the National Cancer Institute 22:719-748.",
    "Peto": "Yusuf S, Peto R, Lewis J, Collins R, Sleight P (1985). Beta blockade during and after "
    "myocardial infarction: an overview of the randomized trials. Progress in Cardiovascular "
    "Diseases 27:335-371.",
    "Knapp-Hartung": "Knapp G, Hartung J (2003). Improved tests for a random effects "
    "meta-regression with a single covariate. Statistics in Medicine 22:2693-2710.",
}


class References(list[str]):
    def cite(self, *works: str) -> str:
        """A mark such as " [1, 2]". A work is a key of `WORKS`, or a reference in full."""
        texts = [WORKS.get(work, work) for work in works]
        self.extend(text for text in dict.fromkeys(texts) if text not in self)
        return f" [{', '.join(str(self.index(text) + 1) for text in texts)}]" if texts else ""


@dataclass(frozen=True)
class Methods:
    paragraphs: list[list[str]]  # Each a list of sentences.
    references: References

    def __str__(self) -> str:
        text = " ".join(sentence for paragraph in self.paragraphs for sentence in paragraph)
        listing = (f"[{i}] {reference}" for i, reference in enumerate(self.references, 1))
        return "\n".join([printable(text), "", *listing]).rstrip()

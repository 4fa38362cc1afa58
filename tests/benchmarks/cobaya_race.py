"""The w0wa posterior, against Cobaya's MCMC with CAMB."""

import time

import numpy as np

import analysis as hg

NAMES = {"H0": "H0", "w0": "w", "wa": "wa"}


def with_cobaya(bao, sn, cmb):
    """Weighted samples, to R − 1 < 0.01. The supernovae's offset is integrated out."""
    import cobaya

    z = np.unique(np.r_[bao.z, sn.z])
    precisions = [np.linalg.inv(data.covariance) for data in (bao, sn, cmb)]
    pull = precisions[1].sum(axis=0)
    precisions[1] -= np.outer(pull, pull) / pull.sum()

    def likelihood(ombh2, omch2, _self=None):
        theory = _self.provider
        d_m = theory.get_angular_diameter_distance(bao.z) * (1 + bao.z)
        d_h = 1 / theory.get_Hubble(bao.z, units="1/Mpc")
        d_v = np.cbrt(bao.z * d_m**2 * d_h)
        distances = np.select([bao.quantity == "DM", bao.quantity == "DH"], [d_m, d_h], d_v)
        predicted = (
            distances / theory.get_param("rdrag"),
            5 * np.log10(theory.get_angular_diameter_distance(sn.z) * (1 + sn.z) ** 2),
            [theory.get_param("thetastar") / 100, ombh2, ombh2 + omch2],
        )
        rests = (data.values - each for data, each in zip((bao, sn, cmb), predicted, strict=True))
        return -sum(r @ p @ r for r, p in zip(rests, precisions, strict=True)) / 2

    def free(low, high, start, width):
        reference = {"dist": "norm", "loc": start, "scale": width}
        return {"prior": {"min": low, "max": high}, "ref": reference, "proposal": width}

    needs = {"angular_diameter_distance": {"z": z}, "Hubble": {"z": z}}
    info = {
        "likelihood": {
            "all": {
                "external": likelihood,
                "requires": needs | dict.fromkeys(["rdrag", "thetastar"]),
            }
        },
        "theory": {"camb": {"extra_args": {"dark_energy_model": "ppf"}}},
        "params": {
            "ombh2": free(0.005, 0.1, 0.0222, 1e-4),
            "omch2": free(0.01, 0.99, 0.12, 5e-4),
            "H0": free(20, 100, 67, 0.3),
            "w": free(-3, 1, -0.8, 0.02),
            "wa": free(-3, 2, -0.7, 0.05),
            "mnu": 0.06,
        },
        "prior": {"matter_rules_early": lambda w, wa: 0 if w + wa < 0 else -np.inf},
        "sampler": {"mcmc": {"Rminus1_stop": 0.01, "seed": 1}},
        "debug": 40,
    }
    return cobaya.run(info)[1].samples(skip_samples=0.3).data


def w0wa_posterior():
    sets = [hg.load(name) for name in ("desi-dr2", "union3", "planck-early")]
    times = []
    for _ in range(5):
        started = time.perf_counter()
        ours = hg.reconstruct(*sets, model="w0wa").estimates
        times.append(time.perf_counter() - started)
    started = time.perf_counter()
    chain = with_cobaya(*sets)
    seconds = time.perf_counter() - started
    for name, theirs in NAMES.items():
        mean = np.average(chain[theirs], weights=chain["weight"])
        std = np.sqrt(np.cov(chain[theirs], aweights=chain["weight"]))
        print(f"{name}: {ours[name]}, and by Cobaya {mean:.3f} ± {std:.3f}")
        # A chain stopped at R − 1 = 0.01 has its mean to about 0.1σ.
        assert abs(ours[name].mean - mean) < 0.2 * std
        assert abs(ours[name].std / std - 1) < 0.15
    work = "w0wa posterior, `desi-dr2` + `union3` + `planck-early`"
    yield work, np.median(times), "Cobaya with CAMB", seconds, 100

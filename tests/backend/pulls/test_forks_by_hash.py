"""Naming a fork's commit doesn't let its build write to what other builds use."""


def test_only_what_a_branch_leads_to_is_built_with_trust(site, repo):
    fork = site.open(fork=True)
    repo.git("branch", "topic", own := site.commit("On a branch"))
    site.poll()

    def trust(commit, base=None):
        site.api.start_run(commit, base=base)
        order = site.measure()
        return order["trusted"], base and order["base_trusted"]

    assert trust(fork) == (False, None)
    assert trust(fork, site.master) == (False, True)
    assert trust(site.master, fork) == (False, False)
    assert trust(own, site.master) == (True, True)

    site.say("/paceline run")
    order = site.measure()
    assert (order["trusted"], order["base_trusted"]) == (False, True)

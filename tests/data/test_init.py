"""`init` names a column only where its values bear the name out."""

import io
import tomllib

import pandas as pd
import pytest

import sociallearn as sl

ROLES = ("individual", "choice", "payoff", "trial")
# Rows are separated by spaces. Then come individual, choice, payoff and trial; - is left out.
FILES = {
    "a composite name": (
        "subjID,run,trial,choice,outcome,Subject_Run 1,1,1,a,1,1_1 1,1,2,b,0,1_1 1,2,1,a,1,1_2 "
        "1,2,2,a,0,1_2 2,1,1,b,1,2_1 2,1,2,a,0,2_1 2,2,1,b,1,2_2 2,2,2,b,1,2_2",
        "subjID choice outcome -",
    ),
    "a mouse": (
        "participant,response.x,response.clicked_name,reward_left,reward_right,correct "
        "1,0.31,right,4,6,1 1,-0.29,left,7,3,0 1,0.28,right,5,5,1 1,-0.33,left,2,8,1",
        "participant response.clicked_name ? -",
    ),
    "stimuli": (
        "participant,trial,better_option,worse_option,accuracy,points "
        "1,1,2,1,1,5 1,2,3,1,0,2 2,1,3,2,1,6 2,2,2,1,0,1",
        "participant ? points trial",
    ),
    "success and outcome": (
        "participant,trial,key,success,outcome 1,1,0,1,0 1,2,1,0,-1 1,3,1,1,1 1,4,0,0,0",
        "participant key outcome trial",
    ),
    "a total and a time": (
        "id,trial_rt,round,choice,total_payoff,reward 1,510,1,-1,1,1 1,620,2,0,1,0 1,700,3,1,3,2 "
        "1,810,4,1,4,1",
        "id choice reward round",
    ),
    "a running score": ("id,choice,points 1,a,1 1,b,3 1,a,4 1,b,8", "id choice ? -"),
    "two payoffs": ("id,choice,reward,outcome 1,a,1,5 1,b,0,5 1,a,0,2", "id choice ? -"),
    "a row number": ("id,choice,reward 1,a,1 2,b,0 3,a,0", "? choice reward -"),
    "a rating": ("id,response,reward 1,0.2,1 1,0.7,0 1,0.4,1", "id ? reward -"),
    "seats": (
        "room,player,round,choice,payoff x,1,1,a,1 x,1,2,b,0 y,1,1,a,0 y,1,2,b,1",
        "? choice payoff ?",
    ),
    "hBayesDM's gambling task": (
        "trial,choice,gain,loss,subjID 1,3,50,0,1001 2,2,100,-1250,1001 3,3,50,-50,1001",
        "subjID choice ? trial",
    ),
    "HDDM": (
        "subj_idx,split_by,trial,response,rt,feedback,q_init "
        "0,0,1,1,0.8,1,0.5 0,0,2,0,1.2,0,0.5 0,0,3,1,0.7,0,0.5",
        "subj_idx response feedback trial",
    ),
    "oTree": (
        "participant.id_in_session,participant.code,participant.payoff,player.id_in_group,"
        "player.choice,player.payoff,subsession.round_number "
        "1,k,3,1,x,2,1 1,k,3,1,y,1,2 2,m,4,2,x,0,1 2,m,4,2,x,4,2",
        "participant.code player.choice player.payoff subsession.round_number",
    ),
    "PsychoPy": (
        "intro.keys,trials.thisRepN,trials.thisTrialN,trials.thisN,key_resp.keys,reward,"
        "participant space,,,,,,7 ,0,0,0,left,1,7 ,0,1,1,None,0,7 ,1,0,2,right,0,7 ,1,1,3,left,1,7",
        "participant key_resp.keys reward trials.thisN",
    ),
    "jsPsych": (
        "rt,response,trial_type,trial_index,subject_id,task,reward 900,q,instructions,0,s,, "
        "500,f,key,1,s,bandit,1 null,null,key,2,s,fixation, 400,j,key,3,s,bandit,0 "
        "null,null,key,4,s,bandit,0",
        "subject_id response reward trial_index",
    ),
}


def frame_of(name):
    text = io.StringIO(FILES[name][0].replace(" ", "\n"))
    return pd.read_csv(text, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", FILES)
def test_what_is_proposed(name, tmp_path):
    text = sl.starter_study(frame_of(name))
    keys = tomllib.loads(text)["data"]
    assert " ".join(keys.get(role, "-") for role in ROLES) == FILES[name][1]
    (tmp_path / "study.toml").write_text(text)
    if "?" in FILES[name][1]:
        with pytest.raises(sl.InputError, match=r'is still "\?"'):
            sl.read(frame_of(name), tmp_path / "study.toml")
    else:
        review = sl.check(frame_of(name), tmp_path / "study.toml")
        assert not review.serious
        assert review.facts["Options"][0] == "23"[name == "a total and a time"]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("a composite name", 'starts again in each "run"'),
        ("a mouse", 'candidates: "reward_left", "reward_right"'),
        ("seats", 'perhaps ["room", "player"]'),
        ("hBayesDM's gambling task", 'net = "gain + loss"'),
    ],
)
def test_an_open_question_comes_with_candidates(name, hint):
    assert hint in sl.starter_study(frame_of(name))


def test_the_group_is_not_the_seat_and_includes_the_session():
    rows = [(day + seat, seat, 1, day, t) for day in "ab" for seat in "12" for t in (1, 2)]
    names = [
        "participant.code",
        "player.id_in_group",
        "group.id_in_subsession",
        "session.code",
        "t",
    ]
    text = sl.starter_study(pd.DataFrame(rows, columns=names))
    assert '# group = ["session.code", "group.id_in_subsession"]' in text

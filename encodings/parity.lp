% Two parity models that give the same data and different answers. This one pattern covers
% self-censoring, collider paths to a variable's own indicator, colluders, hedges and selection on
% an outcome. reasoner/kernel/parity.py defines the models, and checks each one proposed here.
% Input:  node/1, edge/2, confounded/2, latent/1, records(Indicator, Variable), indicator/1 and
%         selects/1; the query as outcome/1, given/1, acted/1, exposure/1 and zero/1.
%         A node that selects is an indicator too, and is zero in the rows that it selects.
% Output: for the first model, the second or both: biased(Model, Node),
%         reads(Model, Node, Parent, Bit) and shares(Model, Node, Node).

#defined edge/2. #defined confounded/2. #defined latent/1. #defined records/2.
#defined indicator/1. #defined selects/1.
#defined given/1. #defined acted/1. #defined exposure/1. #defined zero/1.

% Python reads these as numbers.
#const both = 0. #const first = 1. #const second = 2.
side(first; second).
opposite(first, second; second, first).
model(first; second; both).

% A biased node is a noisy parity of the parents that it reads and of the causes that it shares.
{ biased(Model, Node) } :- model(Model), node(Node).
{ reads(Side, Node, Parent, 0) } :- side(Side), biased(Side, Node), edge(Parent, Node).
{ shares(Model, One, Other) } :- biased(Model, One), biased(Model, Other), confounded(One, Other).

% What is used twice cancels. The nodes that are used once are the side's pattern.
uses(Side, Node, Node) :- side(Side), biased(Side, Node).
uses(Side, Node, Parent) :- side(Side), reads(Side, Node, Parent, 0).
used(Side, Node) :- uses(Side, _, Node).
:- used(Side, Node), 3 { uses(Side, User, Node) }.
pattern(Side, Node) :- used(Side, Node), not 2 { uses(Side, User, Node) }.
:- pattern(_, Node), latent(Node).

% Unmeasured causes join a side into one piece, so that no part of its pattern shows alone.
{ root(Side, Node) : biased(Side, Node) } = 1 :- side(Side).
joined(Side, Node) :- root(Side, Node).
joined(Side, Other) :- joined(Side, One), shares(Side, One, Other).
joined(Side, One) :- joined(Side, Other), shares(Side, One, Other).
through(Side, Latent) :- joined(Side, Node), uses(Side, Node, Latent), latent(Latent).
joined(Side, Node) :- through(Side, Latent), uses(Side, Node, Latent).
:- side(Side), biased(Side, Node), not joined(Side, Node).

% The patterns may differ in an indicator if they hold its variable, and nothing else reads that.
% They may always differ in a node that selects.
differs(Node) :- pattern(Side, Node), opposite(Side, Other), not pattern(Other, Node).
unseen(Indicator) :- records(Indicator, Node), pattern(first, Node), not reads(both, _, Node, 0).
unseen(Node) :- selects(Node).
:- differs(Node), not unseen(Node).

% The query shows the first pattern, and either breaks the second or tells it from the first.
:- biased(Model, Node), acted(Node), Model != second.
apart :- biased(second, Node), acted(Node).
apart :- differs(Node), not zero(Node).
:- not apart.

% An odds ratio is symmetric, so an exposure that is only observed counts as an outcome.
asked(Node) :- outcome(Node).
asked(Node) :- exposure(Node), not acted(Node).
context(Node) :- given(Node), not asked(Node).
context(Node) :- acted(Node).

% Nodes that are biased in both models carry the pattern to the query, each on a bit of its own.
% An indicator has just one bit.
spare(Node, 0) :- indicator(Node).
spare(Node, 1) :- node(Node), not indicator(Node).
:- biased(both, Node), indicator(Node), side(Side), biased(Side, Node).
{ reads(both, Node, Parent, Bit) } :-
    biased(both, Node), edge(Parent, Node), spare(Parent, Bit), not context(Parent).
{ reads(both, Node, Parent, 0) } :-
    biased(both, Node), edge(Parent, Node), pattern(first, Parent),
    not context(Parent), not asked(Parent).

% Each bit outside the query must cancel, and so links its two users.
holds(origin, Node, 0) :- pattern(first, Node).
holds(Node, Node, Bit) :- biased(both, Node), spare(Node, Bit).
holds(Node, Parent, Bit) :- reads(both, Node, Parent, Bit).
held(Node, Bit) :- holds(_, Node, Bit), not context(Node).
:- held(Node, Bit), not asked(Node), { holds(User, Node, Bit) } != 2.
:- held(Node, Bit), asked(Node), 2 { holds(User, Node, Bit) }.

linked(origin).
passed(Node, Bit) :- linked(User), holds(User, Node, Bit), not context(Node).
linked(User) :- passed(Node, Bit), holds(User, Node, Bit).
linked(Other) :- linked(One), shares(both, One, Other).
linked(One) :- linked(Other), shares(both, One, Other).
:- biased(both, Node), not linked(Node).

% The pattern must reach an outcome, and for an odds ratio an exposure too.
shown :- passed(Node, _), outcome(Node).
:- not shown.
exposed :- holds(_, Node, _), exposure(Node).
:- exposure(_), not exposed.

#show biased/2.
#show reads/4.
#show shares/3.

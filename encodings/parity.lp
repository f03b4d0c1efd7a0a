% Two parity models that give the same data and different answers. This one pattern covers
% self-censoring, collider paths to a variable's own indicator, colluders and hedges.
% reasoner/refutation/parity.py defines the models, and checks each one proposed here.
% Input:  node/1, edge/2, confounded/2, latent/1, records(Indicator, Variable), indicator/1;
%         the query as outcome/1, given/1, acted/1 and zero/1.
% Output: in model 1 or 2, or in 0 for both: biased(Model, Node), reads(Model, Node, Parent, Bit)
%         and shares(Model, Node, Node).

side(1; 2).
model(0 .. 2).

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
differs(Node) :- pattern(Side, Node), not pattern(3 - Side, Node).
unseen(Indicator) :- records(Indicator, Node), pattern(1, Node), not reads(0, _, Node, 0).
:- differs(Node), not unseen(Node).

% The query shows the first pattern, and either breaks the second or tells it from the first.
:- biased(Model, Node), acted(Node), Model < 2.
apart :- biased(2, Node), acted(Node).
apart :- differs(Node), not zero(Node).
:- not apart.

% Nodes that are biased in both models carry the pattern to the query, each on a bit of its own.
% An indicator has just one bit.
context(Node) :- given(Node).
context(Node) :- acted(Node).
spare(Node, 0) :- indicator(Node).
spare(Node, 1) :- node(Node), not indicator(Node).
:- biased(0, Node), indicator(Node), side(Side), biased(Side, Node).
{ reads(0, Node, Parent, Bit) } :-
    biased(0, Node), edge(Parent, Node), spare(Parent, Bit), not context(Parent).
{ reads(0, Node, Parent, 0) } :-
    biased(0, Node), edge(Parent, Node), pattern(1, Parent), not context(Parent), not outcome(Parent).

% Each bit outside the query must cancel, and so links its two users.
holds(first, Node, 0) :- pattern(1, Node).
holds(Node, Node, Bit) :- biased(0, Node), spare(Node, Bit).
holds(Node, Parent, Bit) :- reads(0, Node, Parent, Bit).
held(Node, Bit) :- holds(_, Node, Bit), not context(Node).
:- held(Node, Bit), not outcome(Node), { holds(User, Node, Bit) } != 2.
:- held(Node, Bit), outcome(Node), 2 { holds(User, Node, Bit) }.

linked(first).
passed(Node, Bit) :- linked(User), holds(User, Node, Bit), not context(Node).
linked(User) :- passed(Node, Bit), holds(User, Node, Bit).
linked(Other) :- linked(One), shares(0, One, Other).
linked(One) :- linked(Other), shares(0, One, Other).
:- biased(0, Node), not linked(Node).
shown :- passed(Node, _), outcome(Node).
:- not shown.

#show biased/2.
#show reads/4.
#show shares/3.

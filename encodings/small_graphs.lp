% Makes the edges of walks.lp switches too, so that all small graphs of one size share a grounding.
% The caller assumes each of these atoms true or false.

{ edge(Parent, Child) } :- node(Parent), node(Child).
{ confounded(One, Other) } :- node(One), node(Other), One <= Other.

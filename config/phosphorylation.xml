<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="phosphorylation" name="A made-up cycle of phosphorylation, for the manual">
    <listOfCompartments>
      <compartment id="cell" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="ERK" compartment="cell" initialConcentration="1"
               hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="ERK_p" compartment="cell" initialConcentration="0"
               hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="EGF" value="1" constant="true"/>
      <parameter id="k_on" value="0.2" constant="true"/>
      <parameter id="k_off" value="0.5" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="cycle" reversible="true">
        <listOfReactants>
          <speciesReference species="ERK" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ERK_p" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/>
              <ci>cell</ci>
              <apply><minus/>
                <apply><times/><ci>k_on</ci><ci>EGF</ci><ci>ERK</ci></apply>
                <apply><times/><ci>k_off</ci><ci>ERK_p</ci></apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
